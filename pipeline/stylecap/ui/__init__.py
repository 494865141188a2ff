"""What people see: the commands, the report and the browser app."""
