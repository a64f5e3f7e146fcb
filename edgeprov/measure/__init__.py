"""What `bench` and `tune` find, how it is compared, and where it is kept."""
