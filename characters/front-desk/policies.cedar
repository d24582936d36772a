// The workflow keeps the open reports, which decide what counts as a repeat. A person may tidy them; no script may.
@id("reports-only-on-the-web")
forbid (principal, action == Action::"write_records", resource)
unless { context.channel == "web" };
