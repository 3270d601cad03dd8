match: {tools: ["*"]}
upstream: hotel
---
name: get_booking
version: 1
description: Looks up a booking.
permission: read
input_schema: {type: object, properties: {id: {type: string}, passport: {type: string}}, required: [id]}
sensitive_fields: [passport, {field: phone, keep: [3, 4]}]
remember:
  - {fact: booking, key: args.id, value: result}
  - {fact: guest, value: result.guest}
---
name: refund
version: 1
description: Pays back some of a booking's price.
permission: write
input_schema: {type: object, properties: {id: {type: string}, amount: {type: integer}}, required: [id, amount]}
rules:
  - {id: guest, check: has(facts.guest) && facts.guest == "Ann"}
  - {id: price, check: "args.amount <= facts.booking[args.id].price"}
totals:
  in_session: {add: args.amount}
  by_user: {add: args.amount, scope: user, window: 36500d}
confirm: args.amount > 50
---
name: compare
version: 1
description: Says that a booking's field has not got some value.
permission: read
input_schema: {type: object, properties: {id: {type: string}, card: {type: string}, phone: {type: string}, hotel: {type: string}}, required: [id]}
rules:
  - {id: card, check: "!has(args.card) || args.card != facts.booking[args.id].card"}
  - {id: phone, check: "!has(args.phone) || args.phone != facts.booking[args.id].phone"}
  - {id: hotel, check: "!has(args.hotel) || args.hotel != facts.booking[args.id].hotel"}
