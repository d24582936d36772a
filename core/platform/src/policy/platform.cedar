// All that anyone may do. A package's own policies can only take away from this.

permit (principal, action == Action::"read_case", resource)
when { context.scopes.contains("read") && principal in [resource.staff, resource.approvers] };

permit (principal, action == Action::"open_case", resource)
when { context.scopes.contains("write") && principal in resource.staff };

permit (principal, action == Action::"work_case", resource)
when { context.scopes.contains("write") && principal in [resource.staff, resource.approvers] };

permit (principal, action == Action::"decide", resource)
when { context.scopes.contains("approve") && principal in resource.approvers };

permit (principal in Group::"admins", action == Action::"administer", resource)
when { context.scopes.contains("admin") };

permit (principal in Group::"auditors", action == Action::"audit", resource)
when { context.scopes.contains("read") };
