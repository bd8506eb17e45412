"""Gemini CLI. With no terminal it asks the user nothing, and ends after one prompt.

The gateway allows for these habits of it:

- It makes the ids of tool calls from the clock, so calls are numbered by their place in the conversation.
- It calls `countTokens` for images and the like, and estimates if that fails, so the answer is 404.
"""
