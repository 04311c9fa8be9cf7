"""The one table of actions, behind the keys, palette, slash commands, footer, help and key docs.

To add an action, give it a row here and a function of the same name in its topic's module under
`ui.handlers`. Then run `make docs`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    id: str
    """Its name under `[keys]` in config.toml."""
    title: str
    keys: str = ""
    """Textual's key names, separated by commas."""
    slash: str = ""
    """Its slash command, where that is not simply the id."""
    argument: str = ""
    """What follows the slash command, in brackets if it is optional."""
    readline: str | None = None
    """Its keys under `keymap = "readline"`, where the usual ones edit text."""
    spare: str = ""
    """One more key, unless the user has another use for it. It is named if no other arrives."""
    yields: bool = False
    """The focused widget gets the key first, and may keep it."""
    anywhere: bool = False
    """It works in dialogs too, and before the store has opened."""

    @property
    def command(self) -> str:
        return self.slash or self.id.replace("_", "-")

    @property
    def needs_argument(self) -> bool:
        return bool(self.argument) and not self.argument.startswith("[")

    @property
    def usage(self) -> str:
        return f"/{self.command} {self.argument}".strip()


@dataclass(frozen=True)
class Topic:
    title: str
    handlers: str
    """A module of `ui.handlers`, or "composer", "transcript" or "review", which act themselves."""
    actions: tuple[Action, ...]
    local: bool = False
    """Its widget reads these keys itself, and only while it has the focus."""

    @property
    def away_from_composer(self) -> bool:
        return self.local and self.handlers != "composer"


# fmt: off
TOPICS = (
    Topic("Writing", "composer", local=True, actions=(
        Action("send", "Send the prompt, or queue it while a turn runs", "enter"),
        Action("steer", "Send now, steering the running turn", "ctrl+s"),
        Action("newline", "Start a new line", "ctrl+j,shift+enter", spare="alt+enter"),
        Action("history_search", "Search earlier prompts", "ctrl+r", slash="history"),
        Action("edit_draft", "Edit the draft in $EDITOR", "ctrl+g", slash="editor"),
        Action("paste_image", "Attach the image on the clipboard", "ctrl+v"),
        Action("attach", "Attach an image file", argument="PATH"),
        Action("edit_queue", "Edit the queued prompts"),
        Action("resume_queue", "Resume a paused queue"),
    )),
    Topic("Threads", "threads", (
        Action("new_thread", "New thread", "ctrl+n", slash="new", readline="alt+n"),
        Action("switch_thread", "Switch thread", "ctrl+t", slash="threads", readline="alt+t"),
        Action("resume", "Go back to an earlier thread"),
        Action("next_waiting", "Go to the next thread that needs you", "ctrl+o", slash="next"),
        Action("search", "Search this thread or all threads", "ctrl+f", argument="[TEXT]",
               readline="alt+s"),
        Action("rename", "Rename the thread", argument="[TITLE]"),
        Action("pin", "Pin or unpin the thread"),
        Action("archive", "Archive the thread"),
        Action("unarchive", "Bring back an archived thread"),
        Action("delete", "Delete the thread for good"),
        Action("open_project", "New thread in another project", slash="project",
               argument="[PATH]"),
        Action("relocate", "Point the thread at another folder", slash="folder",
               argument="[PATH]"),
    )),
    Topic("The board", "board", (
        Action("board", "See what every thread needs from you", spare="f2", argument="[FILTER]"),
    )),
    Topic("Turns", "turns", (
        Action("interrupt", "Interrupt the turn", "escape", slash="stop", yields=True),
        Action("cancel", "Copy, else clear the draft, else interrupt", "ctrl+c", yields=True),
        Action("continue_turn", "Continue a turn that failed or was cut short", "f5",
               slash="continue"),
    )),
    Topic("Agent", "agent", (
        Action("choose_agent", "Choose the agent", slash="agent", argument="[NAME]"),
        Action("choose_model", "Choose the model", slash="model", argument="[NAME]"),
        Action("choose_effort", "Choose the reasoning effort", slash="effort", argument="[NAME]"),
        Action("choose_option", "Choose among the agent's own modes and options", slash="option",
               argument="[NAME [VALUE]]"),
        Action("choose_mode", "Choose the mode", slash="mode", argument="[NAME]"),
        Action("cycle_mode", "Cycle the mode: ask, plan, edits", "shift+tab", yields=True),
        Action("allowed", "See or revoke what is always allowed", argument="[RULE]"),
        Action("log_in", "Log in to the agent", slash="login", argument="[METHOD]"),
    )),
    Topic("The sandbox", "sandbox", (
        Action("allow_domain", "Allow a domain that the sandbox blocked", spare="alt+y"),
    )),
    Topic("Plans", "plans", (
        Action("edit_plan", "Edit the plan in $EDITOR, and carry it out"),
        Action("carry_out_plan", "Carry out the plan in a worktree, or with another agent",
               slash="carry-out"),
    )),
    Topic("The thread's folder", "files", (
        Action("shell", "Open a shell there, or give a command the terminal", argument="[COMMAND]"),
        Action("open_folder", "Open it, or a file, in $EDITOR", slash="open", argument="[FILE]"),
        Action("run", "Start the project's server"),
        Action("open_server", "Open the server's page, forwarding a host's port", spare="alt+v"),
    )),
    Topic("What is running", "activity", (
        Action("background", "See or stop servers, commands and subagents", slash="tasks"),
        Action("mcp", "See the MCP servers, and sign in to one", argument="[WORDS]"),
    )),
    Topic("Other machines", "hosts", (
        Action("connect", "Connect to a host that is unreachable", argument="[HOST]"),
    )),
    Topic("Moving a conversation", "moving", (
        Action("hand_over", "Hand the thread to another agent, and carry on", "ctrl+x",
               argument="[AGENT]"),
        Action("fork", "Fork the thread after a turn", "alt+k", argument="[TURN]"),
        Action("open_in_agent", "Open the thread in the agent's own app", slash="own-app"),
        Action("import_history", "Import conversations from the agents' own apps", slash="import"),
    )),
    Topic("Changes", "changes", (
        Action("review", "Review the changes of the thread, or of a turn", "ctrl+l", slash="diff",
               argument="[TURN]"),
        Action("undo", "Undo a turn's changes, after a preview", argument="[TURN|all]"),
        Action("redo", "Bring back what was undone or reverted"),
        Action("rewind", "Go back to before an earlier prompt", argument="[TURN]"),
    )),
    Topic("Worktrees and branches", "branches", (
        Action("worktree", "Give the thread a git worktree of its own", "f7",
               argument="[BASE|#PR]"),
        Action("branch", "Move the thread and its changes to a new branch", argument="[NAME]"),
        Action("update_from_base", "Bring the worktree up to date with its base", spare="alt+u",
               slash="update"),
    )),
    Topic("The check", "checks", (
        Action("check", "Run the project's check on the thread's files", spare="alt+c",
               argument="[COMMAND]"),
        Action("fix", "Send the failed check, or the conflicts, to the agent", spare="alt+e"),
    )),
    Topic("Loops", "loops", (
        Action("until_pass", "Work on until the check passes, then review and land",
               spare="alt+l", argument="[PROMPT]"),
        Action("follow_pull_request", "Mend the pull request's CI and comments as they come",
               slash="follow"),
    )),
    Topic("Landing a worktree", "landing", (
        Action("merge", "Land the worktree: merge, push or commit", "f8"),
        Action("commit", "Commit the worktree, or the thread's own changes"),
        Action("remove_worktree", "Remove the worktree, and keep the thread"),
    )),
    Topic("Pull requests", "pull_requests", (
        Action("pull_request", "Open a pull request, or show its state and next steps", slash="pr"),
        Action("send_feedback", "Send a pull request's failed jobs and comments to the agent",
               spare="alt+i", slash="feedback"),
    )),
    Topic("Races", "race", (
        Action("race", "Race several agents on the draft", "alt+a", argument="[PROMPT]"),
        Action("scoreboard", "Show the race's scoreboard", "alt+w"),
    )),
    Topic("Second opinions", "second_opinion", (
        Action("second_opinion", "Have another agent review the changes", "alt+o",
               argument="[AGENT]"),
        Action("send_findings", "Send a review's findings to the author", "alt+g"),
    )),
    Topic("Reading", "transcript", (
        Action("page_up", "Scroll up a page", "pageup", yields=True),
        Action("page_down", "Scroll down a page", "pagedown", yields=True),
        Action("scroll_top", "Go to the start of the thread", "ctrl+home", slash="top"),
        Action("scroll_bottom", "Go to the end of the thread", "ctrl+end", slash="bottom"),
        Action("previous_prompt", "Go to the previous prompt", "alt+up,ctrl+up"),
        Action("next_prompt", "Go to the next prompt", "alt+down,ctrl+down"),
        Action("copy_reply", "Copy the last reply as Markdown", slash="copy"),
        Action("copy_code", "Copy the last code block"),
        Action("unfold_all", "Unfold or fold everything", slash="unfold"),
        Action("find", "Highlight text in this thread", argument="[TEXT]"),
        Action("find_older", "Go to the match before", "f3"),
        Action("find_newer", "Go to the match after", "shift+f3"),
    )),
    Topic("Window", "window", (
        Action("palette", "Open the command palette", "ctrl+p", slash="commands",
               readline="alt+p"),
        Action("help", "Show help", "f1,question_mark"),
        Action("focus_next", "Go to a waiting request, else the next pane", "tab", yields=True),
        Action("focus_transcript", "Move through the transcript by keys", "f4", slash="browse"),
        Action("split", "Show another thread beside this one", "f6"),
        Action("close_pane", "Close this pane", slash="close"),
        Action("toggle_sidebar", "Show or hide the sidebar", "ctrl+b", slash="sidebar",
               readline="f9"),
        Action("theme", "Choose the theme", argument="[NAME]"),
        Action("usage", "Show plan limits, tokens and cost"),
        Action("messages", "Show the latest messages and errors in full"),
        Action("suspend", "Suspend to the shell", "ctrl+z", anywhere=True),
        Action("quit", "Quit", "ctrl+q", anywhere=True),
    )),
    Topic("In the transcript", "transcript", local=True, actions=(
        Action("cursor_up", "Move up", "up,k"),
        Action("cursor_down", "Move down", "down,j"),
        Action("cursor_top", "Move to the start", "home,g"),
        Action("cursor_bottom", "Move to the end", "end,G"),
        Action("select_up", "Select upwards", "shift+up,K"),
        Action("select_down", "Select downwards", "shift+down,J"),
        Action("activate", "Fold, unfold or open", "enter,space"),
        Action("next_link", "Move to the next link", "right,l"),
        Action("previous_link", "Move to the previous link", "left,h"),
        Action("copy_block", "Copy the code block, command or message", "c"),
        Action("copy_message", "Copy the whole message as Markdown", "C"),
        Action("match_older", "Move to the match before", "n"),
        Action("match_newer", "Move to the match after", "N"),
    )),
    Topic("In the diff, beside the transcript's moves", "review", local=True, actions=(
        Action("next_hunk", "Move to the next hunk", "n"),
        Action("previous_hunk", "Move to the previous hunk", "p,N"),
        Action("next_file", "Move to the next file", "right,l"),
        Action("previous_file", "Move to the previous file", "left,h"),
        Action("choose_file", "Go to a file of the diff", "f"),
        Action("choose_turn", "Show another turn's diff", "t"),
        Action("mark_read", "Mark the file as read, or as unread", spare="space"),
        Action("side_by_side", "Show the diff side by side, or unified", "v"),
        Action("comment", "Comment on the line, selection or file", "c,enter"),
        Action("send_comments", "List the comments, and send them", "s"),
        Action("open_line", "Open the file at this line in $EDITOR", "e"),
        Action("copy_lines", "Copy the line, selection or path", "y"),
        Action("revert_hunk", "Revert the hunk", "r"),
        Action("revert_file", "Revert the file", "R"),
        Action("take_back", "Take back the last revert", "u"),
        Action("close_diff", "Close the diff", "q"),
    )),
    Topic("On the board, beside the transcript's moves", "board", local=True, actions=(
        Action("board_open", "Open the thread", "enter"),
        Action("board_allow", "Allow the request", "y"),
        Action("board_deny", "Deny the request", "n"),
        Action("board_reply", "Read the request or the last reply whole, and answer", "r"),
        Action("board_diff", "Review the thread's changes", "d"),
        Action("board_land", "Land the thread's work", "m"),
        Action("board_fix", "Continue, or send the agent what fails", "f"),
        Action("board_shell", "Open a shell in the thread's folder", "s"),
        Action("board_archive", "Archive, and take off the board", "a"),
        Action("board_remove", "Remove the thread's worktree", "x"),
        Action("board_mark", "Mark the thread, to act on several", "space"),
        Action("board_mark_group", "Mark the whole group", "A"),
        Action("board_filter", "Filter the board", "slash"),
        Action("board_close", "Close the board", "q"),
    )),
    Topic("On the scoreboard", "race", local=True, actions=(
        Action("racer_diff", "Show the racer's diff", "enter,d"),
        Action("compare_racers", "Show how the racer differs from another", "c", slash="compare"),
        Action("return_check", "Send the failing check's output to the racer", "s"),
        Action("check_again", "Run the racer's check again", "r"),
        Action("keep_racer", "Keep the racer's changes, and clear the race away", "w",
               slash="keep"),
        Action("watch_race", "Show the racers side by side", "v"),
        Action("discard_race", "Clear the race away, keeping nothing", "x"),
    )),
)
# fmt: on

ACTIONS = {action.id: action for topic in TOPICS for action in topic.actions}
TOPIC_OF = {action.id: topic for topic in TOPICS for action in topic.actions}
COMMANDS = {action.command: action for action in ACTIONS.values()}
