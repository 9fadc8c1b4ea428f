# For the Nomad servers' config. With the defaults, noticing a lost machine alone takes up to 30 s.
server {
  min_heartbeat_ttl = "3s"
  heartbeat_grace   = "5s"
}
