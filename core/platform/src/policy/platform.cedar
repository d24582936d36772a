// All that anyone may do. A package's own policies can only take away from this.

permit (principal, action in [Action::"read_case", Action::"read_records"], resource)
when { context.scopes.contains("read") && principal in [resource.staff, resource.approvers] };

permit (principal, action in [Action::"open_case", Action::"write_records"], resource)
when { context.scopes.contains("write") && principal in resource.staff };

permit (principal, action == Action::"work_case", resource)
when { context.scopes.contains("write") && principal in [resource.staff, resource.approvers] };

permit (principal, action in [Action::"decide", Action::"delegate"], resource)
when { context.scopes.contains("approve") && principal in resource.approvers };

permit (principal, action == Action::"teach", resource)
when { context.scopes.contains("approve") && principal in resource.approvers && ["web", "api"].contains(context.channel) };

forbid (principal, action in [Action::"decide", Action::"delegate", Action::"teach", Action::"administer"], resource)
when { context.channel == "mcp" };

permit (principal in Group::"admins", action == Action::"administer", resource)
when { context.scopes.contains("admin") };

permit (principal in Group::"auditors", action == Action::"audit", resource)
when { context.scopes.contains("read") };
