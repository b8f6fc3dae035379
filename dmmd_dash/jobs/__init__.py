"""Background work: starting it, the worker that supervises it, and what each kind of job does."""
