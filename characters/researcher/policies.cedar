// A question is its asker's own. Other staff do not see it, and approvers do.
forbid (principal, action == Action::"read_case", resource)
unless { context.opened_it || principal in resource.approvers };

// Answers rest on the library, so only an approver changes it directly. Others propose files in a case.
forbid (principal, action == Action::"write_records", resource)
unless { principal in resource.approvers };
