// Whoever publishes a document has its files in front of them, so no token or chat can.
forbid (principal, action == Action::"decide", resource)
when { context.operation == "mail.send" && context.channel != "web" };
