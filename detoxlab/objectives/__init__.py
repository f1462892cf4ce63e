"""Losses and schedules, as plain functions of tensors."""
