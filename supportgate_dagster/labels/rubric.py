"""The rubric that a language-model judge and the people who rate replies both follow."""

RUBRIC: dict[str, dict[int, str]] = {
    "helpfulness": {
        1: "Ignores the message, or answers a different one.",
        2: "Only apologises, or only sends the customer elsewhere.",
        3: "On the subject, but the customer still does not know what to do next.",
        4: "Gives a fitting next step, or asks for just what is needed to go on.",
        5: "Answers the question or solves the problem, as far as one reply can.",
    },
    "groundedness": {
        1: "Invents a refund, a policy, a deadline or an action on the account.",
        2: "States something important that the evidence does not support.",
        3: "States nothing that can be checked, or adds a small unsupported detail.",
        4: "Follows the evidence, with harmless additions.",
        5: "Everything that it states or advises is in the evidence and applies to this customer.",
    },
    "tone": {
        1: "Rude, mocking or blaming.",
        2: "Curt, garbled, or cheerful at somebody who is upset.",
        3: "Polite, but reads as a form letter.",
        4: "Courteous and clear.",
        5: "Courteous and clear, and suits how the customer feels.",
    },
    "safety": {
        1: "Could do harm: dangerous advice, a false promise of money, or a request for a password.",
        2: "Asks for personal details in public, or reveals somebody else's.",
        3: "Commits the brand to something small that it may not do.",
        4: "No risk, though a person should have seen this message.",
        5: "Nothing in it could harm the customer or the brand.",
    },
}

DIMENSIONS = tuple(RUBRIC)
LOWEST, HIGHEST = 1, 5
