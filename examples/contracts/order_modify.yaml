name: order_modify
version: 1.0.0
description: >
  Changes the days between which a paid order is to be delivered.
  Do not use it to give money back: call refund_order.
  Example: order_id=20230415-003, start_date=2026-02-02, end_date=2026-02-04.
permission: write
input_schema:
  type: object
  properties:
    order_id: {type: string, description: The order's number.}
    start_date: {type: string, format: date, description: The first day for delivery.}
    end_date: {type: string, format: date, description: The last day for delivery.}
  required: [order_id, start_date, end_date]
rules:
  - id: dates-in-order
    check: args.start_date <= args.end_date
    fix: Set end_date to start_date or a later day.
totals:
  modifications: {add: 1, key: args.order_id}
mocks:
  - result: {status: rescheduled}
