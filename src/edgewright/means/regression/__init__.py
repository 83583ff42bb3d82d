"""The regression behind Covariates and Series. `preparing` leads through the rest."""
