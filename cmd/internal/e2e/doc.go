// Package e2e tests Weaver as its users meet it: the built programs, over HTTP and on the command line.
package e2e
