# Bodies go through standard input, which keeps the password out of every command line.
post() { curl --silent --fail --max-time 10 --noproxy '*' --output /dev/null --data @- "$ETCD_URL/v3/auth/$1"; }
as_root() { post "$1" <<BODY
{"name": "root", "password": "$ETCD_PASSWORD"}
BODY
}
trap exit TERM
