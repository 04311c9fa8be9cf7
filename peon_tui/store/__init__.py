"""peon's data on disk: the event log, its projections, locks and attachments."""
