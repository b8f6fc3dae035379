"""The queue, and the worker that supervises a process for each job. What a job does is up to `services`."""
