name: send_email
version: 1.0.0
description: >
  Sends one e-mail to a few people. Do not use it for newsletters or other mass mail.
  Example: to=["warehouse@shop.example"], subject="Late parcel", body="Please check order 20230415-001."
permission: write
input_schema:
  type: object
  properties:
    to:
      type: array
      items: {type: string, format: email}
      minItems: 1
      maxItems: 10
      description: Who gets it.
    subject: {type: string, maxLength: 200, description: The subject line.}
    body: {type: string, maxLength: 10000, description: The text.}
  required: [to, subject, body]
derive:
  leaves_the_shop: {type: boolean, value: 'args.to.exists(address, !address.endsWith("@" + vars.mail_domain))'}
totals:
  recipients: {add: size(args.to)}
confirm: false   # The policy outside-mail asks when it is needed.
mocks:
  - result: {status: sent}
