"""Each of our fast paths beside what a competent user would write with the same libraries."""
