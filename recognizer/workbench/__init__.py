"""What an author asks of a grammar without audio: its faults, coverage, trees and table."""
