//! Identity, policy, cases, approvals, the gateway and the queue.
