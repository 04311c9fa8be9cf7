"""What peon keeps on disk: the event log, its projections, locks and attachments."""
