name: get_order
version: 1
description: Looks up an order.
permission: read
input_schema: {type: object, properties: {order_id: {type: string, description: The order's number.}}}
mocks: [{result: {status: shipped}}]
