name: pay
version: 1.2.0
description: Pays an invoice. 支付发票。
permission: write
input_schema: {type: object, properties: {amount: {type: number, maximum: 1.0e3}}, required: [amount]}
output_schema: {type: object}
