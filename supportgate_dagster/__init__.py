"""supportgate: which customer messages may an AI agent answer without a person, and how sure are we?"""
