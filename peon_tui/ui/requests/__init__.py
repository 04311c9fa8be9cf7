"""The card that asks: approvals, questions, plans, and trust in a folder."""
