"""Options to settings, and the stages that turn a corpus into a model."""
