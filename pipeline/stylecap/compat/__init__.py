"""What only older models, older programs and the `cider` size need."""
