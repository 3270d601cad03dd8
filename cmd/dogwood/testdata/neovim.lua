local function await(what, holds)
  assert(vim.wait(30000, holds, 10), "gave up waiting for " .. what .. ": " .. vim.inspect(vim.diagnostic.get(0)))
end
local function errors() return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }) end
local function text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n") end
local function ask(method)
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, vim.lsp.util.make_position_params(0, "utf-16"), 30000))
  return vim.inspect(answer.result)
end
local function want(got, part) assert(got:find(part, 1, true), got .. "\nlacks " .. part) end

-- The file is never saved.
vim.cmd.edit("policies/unsaved.cedar")
await("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.api.nvim_buf_set_lines(0, 0, -1, true, {
  'forbid(principal,action,resource==Tool::"query_database")when{context.sql=="😀"&&context.maxRows>9};// why',
})
await("an error", function() return #errors() == 1 end)
want(errors()[1].code, "policy-unknown-attribute")

vim.api.nvim_win_set_cursor(0, { 1, errors()[1].col })
want(ask("completion"), 'label = "max_rows"')
vim.lsp.buf.code_action({ apply = true })
await("the quick fix", function() return text():find("context.max_rows>9", 1, true) ~= nil and #errors() == 0 end)
want(ask("hover"), "max_rows: Long")
want(ask("codeLens"), "decides 0 tests and 0 recorded calls")

vim.lsp.buf.format({ timeout_ms = 30000 })
want(text(), 'Tool::"query_database")\nwhen { context.sql == "😀" && context.max_rows > 9 }; // why')

vim.fn.search("max_rows")
vim.lsp.buf.definition()
await("the contract", function() return vim.bo.filetype == "yaml" end)
want(vim.api.nvim_get_current_line(), "max_rows:")
print("all steps passed")
