"""The agent that evaluation, triage and the console all run: classify, retrieve, draft, decide."""
