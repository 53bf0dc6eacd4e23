"""The blocking API. Each class runs the methods of its asyncio twin on one shared thread."""
