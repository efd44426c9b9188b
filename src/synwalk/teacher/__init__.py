"""Distillation of a sentence transformer into the static model."""
