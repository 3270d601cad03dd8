package sql

// mysqlInertNodes name no table and run no code themselves; their children may.
var mysqlInertNodes = set(`
	AuthInformation AccountName ColIdent TableIdent Explain QueryOpts ParenSelect Subquery ValuesStatement AliasedValues
	AliasedExpr ParenTableExpr JoinTableExpr JoinCondition IndexHints AsOf Where Order Limit AssignmentExpr
	Over WindowDef Frame FrameExtent FrameBound
	AndExpr OrExpr XorExpr NotExpr ParenExpr ComparisonExpr RangeCond IsExpr ExistsExpr NullVal BinaryExpr UnaryExpr
	IntervalExpr CollateExpr CaseExpr When Default MatchExpr ExtractFuncExpr TimestampFuncExpr GroupConcatExpr Separator
	ValuesFuncExpr SubstrExpr TrimExpr ConvertExpr ConvertUsingExpr ConvertType CharExpr
	JSONTableExpr JSONTableSpec JSONTableColDef JSONTableColOpts
	TableSpec OptLike OptSelect ColumnDefinition ColumnType ColumnOrder DefaultSpec IndexSpec IndexDefinition IndexInfo
	IndexField IndexOption ConstraintDefinition ForeignKeyDefinition CheckConstraintDefinition`)

var mysqlPlainOptions = map[string]bool{"character set": true, "charset": true, "collate": true, "comment": true, "auto_increment": true}

var mysqlFunctions = set(`
	count sum avg min max any_value bit_and bit_or bit_xor std stddev stddev_pop stddev_samp variance var_pop var_samp grouping
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value

	abs ceil ceiling conv crc32 degrees exp floor ln log log2 log10 mod pi pow power radians rand round sign sqrt truncate
	sin cos tan cot asin acos atan atan2 bit_count coalesce greatest least if ifnull isnull nullif interval

	ascii bin bit_length char char_length character_length concat concat_ws elt export_set field find_in_set format
	from_base64 to_base64 hex unhex insert instr lcase left length locate lower lpad ltrim make_set mid oct octet_length ord
	position quote repeat replace reverse right rpad rtrim soundex space strcmp substr substring substring_index trim ucase upper
	regexp_instr regexp_like regexp_replace regexp_substr md5 sha sha1 sha2 uuid bin_to_uuid uuid_to_bin is_uuid
	inet_aton inet_ntoa inet6_aton inet6_ntoa

	adddate addtime convert_tz curdate current_date current_time current_timestamp curtime date date_add date_format date_sub
	datediff day dayname dayofmonth dayofweek dayofyear from_days from_unixtime get_format hour last_day localtime localtimestamp
	makedate maketime microsecond minute month monthname now period_add period_diff quarter sec_to_time second str_to_date
	subdate subtime sysdate time time_format time_to_sec timediff timestamp timestampadd timestampdiff to_days to_seconds
	unix_timestamp utc_date utc_time utc_timestamp week weekday weekofyear year yearweek

	json_array json_array_append json_array_insert json_arrayagg json_contains json_contains_path json_depth json_extract
	json_insert json_keys json_length json_merge_patch json_merge_preserve json_object json_objectagg json_overlaps json_pretty
	json_quote json_remove json_replace json_search json_set json_type json_unquote json_valid json_value`)
