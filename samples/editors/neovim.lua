-- For init.lua. This was run in Neovim 0.7.2.
local client
vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  pattern = { "*.rules", "*.gram", "*.jsgf", "*.abnf", "*.grxml", "*.grammar", "*.voca" },
  callback = function(event)
    client = client or vim.lsp.start_client({ cmd = { "recognizer", "lsp" }, root_dir = vim.fn.getcwd() })
    vim.lsp.buf_attach_client(event.buf, client)
  end,
})
