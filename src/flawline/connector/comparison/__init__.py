"""A socket is compared with the good parts that were taught."""
