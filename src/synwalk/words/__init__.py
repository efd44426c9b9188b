"""The word trainers. `registry` lists them, and `trainer` defines their interface."""
