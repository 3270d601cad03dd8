package policy

// SpellPath writes an attribute of context as a policy would: context.order["unit price"].
func SpellPath(path []string) string { return PathText("context", path) }

// SpellHas writes the test of whether that attribute is there.
func SpellHas(path []string) string {
	last := len(path) - 1
	return SpellPath(path[:last]) + " has " + nameText(path[last])
}

// SpellString writes any text as a Cedar string.
func SpellString(text string) string { return quote(text) }

// SpellValue writes a JSON value as a Cedar literal of a type. It reports false
// if the type cannot hold it, so that a policy which read it would refuse the call.
func SpellValue(value any, typ *Type) (string, bool) {
	converted, bad := convert(value, typ)
	if bad != nil {
		return "", false
	}
	return string(converted.MarshalCedar()), true
}
