"""The asyncio API. The blocking API runs this one on a thread of its own."""
