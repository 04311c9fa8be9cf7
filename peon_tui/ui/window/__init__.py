"""The main screen, which holds the sidebar, the panes and the footer."""
