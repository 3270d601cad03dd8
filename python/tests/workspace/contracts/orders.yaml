name: order
version: 1
description: Looks up an order.
permission: read
input_schema: {type: object, properties: {number: {type: string}}, required: [number]}
remember: [{fact: status, key: args.number, value: result}]
---
name: cancel
version: 1
description: Cancels an order that was looked up.
permission: write
confirm: false
input_schema: {type: object, properties: {number: {type: string}}, required: [number]}
rules: [{check: "facts.status[args.number] == 'open'"}]
