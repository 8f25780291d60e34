"""An LLM as a judge: what it is asked, how its reply is read, and how the two orders of a pair are joined."""
