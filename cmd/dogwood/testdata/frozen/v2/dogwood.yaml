version: 1
agents: [{id: support}]
state: {session_ttl: 36500d}
approvals: {ttl: 36500d}
upstreams: [{name: hotel, http: {url: "${HOTEL_URL}"}}]
