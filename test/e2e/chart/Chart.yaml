apiVersion: v2
name: live
version: 1.0.0
