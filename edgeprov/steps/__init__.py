"""The steps that provision one board. Each is an action of a role."""
