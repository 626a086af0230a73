"""ZUsers and ZGroups: people, bots and the groups that they belong to."""
