@id("no-database-deletes")
@reason("delete_database is not allowed for any agent.")
@suggestion("Use soft_delete instead.")
forbid (principal, action, resource == Tool::"delete_database");
