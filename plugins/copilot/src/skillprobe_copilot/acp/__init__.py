"""The client's side of the Agent Client Protocol. Nothing in this folder knows of Copilot.

For another agent that speaks it, subclass `AcpSession` where the protocol says too little, and call `converse`.

The protocol's own library, `agent-client-protocol` 1.1.0, is not used. Importing it builds models for the whole
protocol, which takes about a second of CPU and 50 MB, where a trial needs five methods. It also runs on asyncio's
streams, while a workspace gives plain pipes and each trial has a thread, so a bridge would be as long as `Connection`.
"""
