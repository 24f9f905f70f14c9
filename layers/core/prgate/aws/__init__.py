"""The life of a job on AWS."""
