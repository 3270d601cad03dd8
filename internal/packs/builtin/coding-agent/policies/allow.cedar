// Ordinary work runs. The other files say what does not.
@id("coding-agent")
permit (principal, action, resource in ToolGroup::"coding-agent");
