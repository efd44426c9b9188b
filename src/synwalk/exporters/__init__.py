"""Write a model in other tools' formats."""
