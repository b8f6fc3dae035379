"""Dependent MMD coresets (Williamson and Henderson 2021): shared exemplars, weighted per dataset."""
