package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// This file serves the shop's tool over MCP. It uses no SDK, whose cost on the same cores would be added to both
// sides and hide the difference between them.

const (
	mcpRevision = "2025-06-18"
	mcpTools    = `{"tools":[{"name":"query_order","description":"Looks up one of a customer's orders.","inputSchema":{"type":"object",` +
		`"properties":{"order_id":{"type":"string","pattern":"^A\\d+$"},"user_id":{"type":"string"},"max_items":{"type":"integer"}},` +
		`"required":["order_id","user_id","max_items"]}}]}`
)

// answerMCP returns "" for a notification.
func answerMCP(message []byte) (string, error) {
	var request struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
		Params struct {
			Arguments orderRequest `json:"arguments"`
		} `json:"params"`
	}
	if err := json.Unmarshal(message, &request); err != nil || request.ID == nil {
		return "", err
	}
	outcome := `"error":{"code":-32601,"message":"no such method"}`
	switch request.Method {
	case "initialize":
		outcome = `"result":{"protocolVersion":"` + mcpRevision + `","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}`
	case "ping":
		outcome = `"result":{}`
	case "tools/list":
		outcome = `"result":` + mcpTools
	case "tools/call":
		outcome = `"result":{"content":[{"type":"text","text":` + strconv.Quote(order(request.Params.Arguments.ID)) + `}]}`
	}
	return `{"jsonrpc":"2.0","id":` + string(request.ID) + `,` + outcome + `}`, nil
}

func serveMCPLines(in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		answer, err := answerMCP(lines.Bytes())
		if answer != "" {
			_, err = fmt.Fprintln(out, answer)
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}

func serveMCPRequest(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	message, err := io.ReadAll(r.Body)
	if err != nil {
		return // The caller has gone.
	}
	switch answer, err := answerMCP(message); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case answer == "":
		w.WriteHeader(http.StatusAccepted)
	default:
		writeJSON(w, answer)
	}
}
